packages:
  - local: ../calve
