"""Helpers that run code plainly and jitted, and compare what happens."""
