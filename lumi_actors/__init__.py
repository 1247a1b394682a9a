"""LUMI: many coding agents on one repository, with no edit lost."""

__version__ = "0.1.0"
