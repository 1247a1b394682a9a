"""The Python API: the front end that a program is. `lumi_actors` exports its names."""
