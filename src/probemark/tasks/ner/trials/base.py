"""Old names, until their last users have moved."""

from probemark.tasks.ner import base

Trial, Inapplicable, Ending, Seen = base.BaseTest, base.Unsupported, base.RunEnd, base.Seen
base.BaseTest.obstacle = property(lambda self: self.unsupported)  # type: ignore[attr-defined]
