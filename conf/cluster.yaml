# Where shards run. No result depends on these settings, so they may change between two runs in one work folder.
cluster:
  scheduler: local            # local, slurm, sge, pbs or lsf; or dask, for a Dask scheduler that is already running
  workers: null               # one core each; null for every core of this machine, or on a cluster as many as `shards`

  # For slurm, sge, pbs and lsf.
  queue: null                 # or partition; null for the site's default
  account: null               # or project
  cores: 1                    # workers in each job; small jobs start soonest
  memory_gb: 4                # for each worker
  hours: 4                    # a job's wall time, after which a new job takes its place; each shard must fit in it
  setup: []                   # shell lines that each job runs first, such as [module load python/3.12]
  directives: []              # further options of the submit command, such as [--qos=long] or [-pe smp 4]
  interface: null             # the network between driver and nodes, such as ib0; null for the default route
  dashboard_port: null        # serves Dask's dashboard at this port of 127.0.0.1; it needs the package bokeh

  address: null               # for dask, such as tls://host:8786
  wait_hours: 24              # stop when there has been no worker for this long
