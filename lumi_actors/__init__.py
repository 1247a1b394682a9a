"""LUMI: many coding agents on one repository, with no edit lost."""
