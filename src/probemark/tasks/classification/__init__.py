"""Tests of any model that gives a text a label."""
