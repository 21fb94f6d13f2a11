checks:
  - contains: [Migration, Rollback]
  - excludes: [TODO, TBD]
