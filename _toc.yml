format: jb-book
root: intro
parts:
  - caption: The study
    chapters:
      - file: methods
      - file: dice_study
      - file: hidability
      - file: fcom_dice
      - file: detectors
      - file: real_networks
      - file: replication
      - file: exposure
      - file: stealth
      - file: own_network
      - file: ethics
      - file: provenance
      - file: references
  - caption: Re-run the paper
    chapters:
      - file: guide/running
      - file: guide/parameters
      - file: guide/results
      - file: guide/cluster
      - file: guide/speed
  - caption: Extend it
    chapters:
      - file: guide/library
      - file: guide/extending
      - file: guide/exposure
      - file: guide/stealth
      - file: guide/api
  - caption: Protect a network
    chapters:
      - file: guide/tutorial
      - file: guide/concealing
      - file: guide/files
