"""Tests of PII redactors."""
