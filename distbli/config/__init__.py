"""From the command line and YAML files to frozen settings, through Hydra."""
