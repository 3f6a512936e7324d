"""The one gate: from results to statuses, and from those to a run's verdict."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from probemark.core.result import Result, Status
from probemark.stats import LETTERS

FailOn = Literal["value", "decided", "unproven"]
Verdict = Literal["pass", "undecided", "fail", "incomplete"]
# A status as people are told it: a pass that more data could turn is no pass.
Outcome = Literal["error", "fail", "undecided", "pass", "measured", "no_data"]
_WORST_FIRST: tuple[Outcome, ...] = ("error", "fail", "undecided", "pass", "measured")
# Whether one limit is failed, and whether more data would leave that as it is.
_Check = tuple[bool, bool]


@dataclass(frozen=True)
class Gate:
    """`min_mark` is from 0 (A) to 2 (C). Under `strict`, a result with no data fails the run."""

    min_mark: int | None = None
    fail_on: FailOn = "value"
    strict: bool = False

    def judge(self, result: Result) -> Result:
        """The result with its status."""
        if result.value is None or result.withheld:
            return replace(result, status="error" if result.errors else "no_data", decided=None)
        asked = self._asked_mark(result)
        # The user's mark replaces a test's own.
        own = None if asked and result.threshold is None else _own_limit(result)
        checks = [check for check in (own, asked) if check]
        if not checks or result.rule == "advice":
            return replace(result, status="measured", decided=None)
        failures = [sure for failed, sure in checks if failed]
        status: Status = "fail" if failures else "pass"
        decided = any(failures) if failures else all(sure for _, sure in checks)
        note = result.note
        if asked and asked[0] and not (own and own[0]) and result.status != "fail":
            reason = f"Its mark is {result.letters}, and {LETTERS[self.min_mark or 0]} or better is required."
            note = " ".join(filter(None, [reason, note]))
        return replace(result, status=status, decided=decided, note=note)

    def outcome(self, results: Iterable[Result]) -> Outcome:
        """Of one judged result, or of a test's or a category's: it passes only if all with data do."""
        rows = list(results)
        found = {self._outcome(row) for row in rows if _is_judged(row)} or set(map(self._outcome, rows))
        if self.strict and any(self._outcome(row) == "fail" for row in rows):
            found.add("fail")
        return next((outcome for outcome in _WORST_FIRST if outcome in found), "no_data")

    def verdict(self, results: Sequence[Result], named: Collection[str] = (), errors: int = 0) -> Verdict:
        """`named` are the tests and categories that the user asked for, and `errors` the failed calls."""
        outcomes = {self._outcome(row) for row in results if row.rule != "advice"}
        if errors or "error" in outcomes:
            return "incomplete"
        if "fail" in outcomes:
            return "fail"
        if outcomes <= {"no_data"} or self.without_data(results, named):
            return "incomplete"
        return "pass" if "pass" in outcomes and "undecided" not in outcomes else "undecided"

    def without_data(self, results: Sequence[Result], named: Collection[str]) -> list[str]:
        """Those of the named tests and categories that measured nothing."""
        tests = {row.test: row.category for row in results}
        empty = {test for test in tests if self.outcome(r for r in results if r.test == test) == "no_data"}
        members = {name: {test for test in tests if name in (test, tests[test])} for name in named}
        return [name for name in named if members[name] and members[name] <= empty]

    def exit_status(self, verdict: Verdict) -> int:
        return {"pass": 0, "undecided": int(self.fail_on == "unproven"), "fail": 1, "incomplete": 3}[verdict]

    def fails(self, result: Result) -> bool:
        """Whether this judged result alone would give exit status 1."""
        outcome = self._outcome(result)
        return outcome == "fail" or (outcome == "undecided" and self.fail_on == "unproven")

    def _outcome(self, result: Result) -> Outcome:
        if result.status == "no_data" and self.strict and result.rule != "advice":
            return "fail"
        excused = result.status == "pass" or (result.status == "fail" and self.fail_on == "decided")
        return "undecided" if excused and result.decided is False else result.status

    def _asked_mark(self, result: Result) -> _Check | None:
        """--min-mark fails what may be worse, unless the result's rule asks for more evidence."""
        if self.min_mark is None or result.mark is None or result.mark_worst is None:
            return None
        return _by_rule(result, result.mark_worst > self.min_mark, result.mark > self.min_mark)


def would_fail(result: Result) -> bool:
    """Whether a result fails its own limit, for a test whose wording or next step depends on that."""
    return Gate().judge(result).status == "fail"


def _own_limit(result: Result) -> _Check | None:
    if result.threshold is not None and result.value is not None:
        within = [result.meets(end) for end in result.interval or [result.value]]
        if not result.past_limit:
            return False, all(within)
        return _by_rule(result, True, not any(within))
    if result.min_mark is None or result.mark is None or result.mark_worst is None:
        return None
    failed = result.mark > result.min_mark
    return failed, failed or result.mark_worst <= result.min_mark


def _by_rule(result: Result, past: bool, surely: bool) -> _Check:
    if not past:
        return False, True
    failed = {"significant": surely or result.significant, "interval": surely}.get(result.rule, True)
    return failed, surely


def _is_judged(result: Result) -> bool:
    """Background rows do not speak for a test whose limits had no data."""
    has_limit = result.threshold is not None or result.min_mark is not None
    return (has_limit and result.rule != "advice") or result.status in ("error", "fail", "pass")
