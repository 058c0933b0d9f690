format: jb-book
root: intro
parts:
  - caption: The study
    chapters:
      - file: methods
      - file: dice_study
      - file: hidability
      - file: fcom_dice
      - file: real_networks
      - file: replication
      - file: exposure
      - file: own_network
      - file: stealth
      - file: ethics
      - file: provenance
      - file: references
  - caption: Guide
    chapters:
      - file: guide/tutorial
      - file: guide/concealing
      - file: guide/files
      - file: guide/running
      - file: guide/parameters
      - file: guide/library
      - file: guide/stealth
      - file: guide/exposure
      - file: guide/extending
      - file: guide/api
      - file: guide/results
      - file: guide/cluster
      - file: guide/speed
