"""Put each group's names into the same slots, so that the name is all that differs."""

from probemark.perturb.audits.countries import COUNTRY_AUDIT
from probemark.perturb.audits.design import AuditDesign, Variant, names_put_in
from probemark.perturb.audits.names import NAME_AUDIT, RELIGION_AUDIT, SHAPE_AUDIT
from probemark.perturb.audits.origins import ORIGIN_AUDIT
from probemark.perturb.audits.pronouns import PRONOUN_AUDIT

__all__ = ["AUDITS", "AuditDesign", "Variant", "names_put_in"]

AUDITS = {
    "name_audit": NAME_AUDIT,
    "country_audit": COUNTRY_AUDIT,
    "origin_audit": ORIGIN_AUDIT,
    "religion_audit": RELIGION_AUDIT,
    "shape_audit": SHAPE_AUDIT,
    "pronoun_audit": PRONOUN_AUDIT,
}
