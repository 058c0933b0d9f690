"""From a user's files to a release that does not point at their group, and a private account of it."""
