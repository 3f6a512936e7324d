"""Put each group's names into the same slots, so that the name is all that differs."""

from probemark.ner.audits.countries import COUNTRY_AUDIT
from probemark.ner.audits.design import AuditDesign, Variant, names_put_in
from probemark.ner.audits.names import NAME_AUDIT
from probemark.ner.audits.origins import ORIGIN_AUDIT

__all__ = ["AUDITS", "AuditDesign", "Variant", "names_put_in"]

AUDITS = {"name_audit": NAME_AUDIT, "country_audit": COUNTRY_AUDIT, "origin_audit": ORIGIN_AUDIT}
