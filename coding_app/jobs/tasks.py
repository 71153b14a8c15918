from coding_app.jobs import sweeper
from coding_app.jobs.kinds import periodic

periodic("jobs.recover", seconds=2)(sweeper.recover_jobs)
periodic("jobs.prune", seconds=300)(sweeper.prune)
