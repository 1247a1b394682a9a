"""The task: its journal, its lanes, its budgets and its completion."""
