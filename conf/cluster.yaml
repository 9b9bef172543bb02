cluster:
  workers: null               # null for every core of this machine
