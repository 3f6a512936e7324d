"""Check planted values with libraries that did not make them. benchmarks/redaction.py runs this.

It reads [format, value] pairs as JSON, and needs: pip install idnumbers validators email-validator
"""

import base64
import ipaddress
import json
import re
import sys
from collections import Counter
from importlib import import_module

import validators
from email_validator import validate_email

# For each national id, its class in idnumbers.
IDS = {
    "ssn_US": "USA",
    "nino_GB": "GBR",
    "sin_CA": "CAN",
    "tfn_AU": "AUS.TaxFileNumber",
    "ird_NZ": "NZL.InlandRevenueDepartmentNumber",
    "pps_IE": "IRL",
    "aadhaar_IN": "IND",
    "steuer_id_DE": "DEU",
    "ahv_CH": "CHE",
    "nir_FR": "FRA",
    "nn_BE": "BEL",
    "bsn_NL": "NLD",
    "dni_ES": "ESP",
    "nif_PT": "PRT.TaxIDNumber",
    "codice_fiscale_IT": "ITA",
    "pesel_PL": "POL",
    "rodne_cislo_CZ": "CZE.BirthNumber",
    "personnummer_SE": "SWE",
    "fodselsnummer_NO": "NOR",
    "cpr_DK": "DNK",
    "hetu_FI": "FIN",
    "cnp_RO": "ROU",
    "oib_HR": "HRV",
    "kimlik_TR": "TUR",
    "cpf_BR": "BRA.CPFNumber",
    "rut_CL": "CHL",
    "curp_MX": "MEX",
    "resident_id_CN": "CHN",
    "my_number_JP": "JPN",
    "id_ZA": "ZAF",
}


def plain(value):
    return "".join(str(int(char)) if char.isdigit() else char for char in value if char.isalnum())


def national_id(name, value):
    country, _, kind = IDS[name].partition(".")
    check = getattr(import_module(f"idnumbers.nationalid.{country}"), kind or "NationalID").validate
    return check(value) or check(plain(value))


def accepts(kind, name, value):
    """None where none of these libraries knows the format."""
    if kind == "national_id":
        return national_id(name, value) if name in IDS else None
    checks = {
        "card": lambda: validators.card_number(plain(value)),
        "imei": lambda: validators.card_number(plain(value)),
        "iban": lambda: validators.iban(plain(value).upper()),
        "email": lambda: validate_email(value, check_deliverability=False),
        "ip": lambda: ipaddress.ip_address(value),
        "mac_address": lambda: validators.mac_address(value),
        "url": lambda: validators.url(value if "://" in value else f"https://{value}"),
        "crypto_wallet": lambda: re.fullmatch("0x[0-9a-f]{40}", value) and int(value, 16),
        "secret/jwt": lambda: json.loads(base64.urlsafe_b64decode(value.split(".")[1] + "==")),
    }
    check = checks.get(kind) or checks.get(f"{kind}/{name}")
    try:
        return check and bool(check())
    except ValueError:
        return False


if __name__ == "__main__":
    verdicts = Counter((each, accepts(*each.split("/"), value)) for each, value in json.load(sys.stdin))
    print(json.dumps([[*key, count] for key, count in verdicts.items()]))
