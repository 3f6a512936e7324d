"""A trial is one test in progress: it makes cases, counts the answers, and turns counts into results."""
