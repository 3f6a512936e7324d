"""The command line. Modules here import what they need only when their command runs."""
