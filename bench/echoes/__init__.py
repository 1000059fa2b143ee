"""The echo classifier, fitted and judged on recorded errands against the simulator's truth."""
