"""Tests that need heavy extras. scripts/test-integration runs them."""
