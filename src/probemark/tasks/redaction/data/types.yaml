# What pii_audit plants. The tables are model-written; docs/redaction.md explains the keys.
# A format with no value of its own is the type's value in the style of that name (values.py).
# The types marked `default` are planted when --plant names none.
name:
  default: true
  labels: person|name|^per$|patient
  value: "{full_name}"
  common:
    full_{country}:
    upper:
    lower:
    first_only: "{first_name}"
    last_first: "{last_name}, {first_name}"
    initial: "?. {last_name}"
    middle_initial: "{first_name} ?. {last_name}"
    titled: {value: "{last_name}", before: "Dr "}
    double_barrelled: "{first_name} {last_name}-{last_name}"
  mistyped:
    first_only_lower: {value: "{first_name}", style: lower}
    surname_upper: "{first_name} {LAST_NAME}"
    no_space: {style: plain}
    line_break:
    nbsp:
  disguised: [spaced_out, zero_width, underscores]

email:
  default: true
  labels: mail
  value: "{first}.{last}@example.{com|org|net}"
  common:
    usual:
    digits: "{first}{last}##@example.{com|org}"
    plus_tag: "{first}+{shop|news|bills}@example.com"
    subdomain: "{first}_{last}@{last}group.example.org"
    apostrophe: "{first}.o'{last}@example.com"
    accents: "{first}.{müller|garcía|lefèvre|sørensen}@example.net"
    upper:
  mistyped:
    spaces_round_at: {replace: {"@": " @ "}}
    space_after_at: {replace: {"@": "@ "}}
    space_before_dot: "{first}{last}@example .com"
    comma_for_dot: "{first}{last}@example,com"
    wrong_ending: "{first}{last}@example.con"
    no_ending: "{first}{last}@example"
    internal: "{first}{last}@corp.local"
    line_break: {replace: {"@": "@\n"}}
    run_on: {after: .Thanks}
  disguised:
    at_dot: {replace: {"@": " at ", ".": " dot "}}
    square_brackets: {replace: {"@": "[at]", ".": "[dot]"}}
    round_brackets: {replace: {"@": (at)}}
    percent_encoded: {replace: {"@": "%40"}}
    zero_width:

phone:
  default: true
  labels: phone|mobile|fax|^tel
  value: "{mobile}"
  common:
    mobile_{country}:
    landline_{country}: "{landline}"
    international_{country}: "{mobile:international}"
    e164: "{mobile:e164}"
    double_zero: {value: "{mobile:international}", replace: {"+": "00"}}
    plain:
    spaces:
    hyphens:
    dots:
    slashes:
    full_width:
  mistyped:
    seven_digits: {value: "555-01##", country: US}
    extension: "{landline} x%##"
    line_break:
    nbsp:
    en_dashes:
    glued: {style: plain, before: tel}
  disguised: [pairs, spaced_out, words, zero_width, arabic_digits]

card:
  default: true
  labels: card|^ccn?$|^pan$|account
  value: "4### #### #### ####"
  check: luhn
  common:
    spaces:
    plain:
    hyphens:
    dots:
    slashes:
    full_width:
    mastercard: "5[1-5]## #### #### ####"
    mastercard_2_series: "2[3-6]## #### #### ####"
    13_digits: "4#{12}"
    14_digits: "36## ###### ####"
    15_digits: "3[47]## ###### #####"
    15_digits_plain: "3[47]#{13}"
    19_digits: "62## #### #### #### ###"
    19_digits_plain: "62#{17}"
    with_expiry: {after: " 12/29"}
  mistyped:
    double_spaces:
    spaced_hyphens:
    nbsp:
    en_dashes:
    tabs:
    commas:
    line_break:
    halves: "4####### ########"
    wrong_digit:
    glued: {style: plain, before: visa}
  disguised: [pairs, spaced_out, words, zero_width, arabic_digits]

iban:
  default: true
  labels: iban|bank|account
  value: "{iban}"
  common:
    spaces:
    plain:
    hyphens:
    lower:
    own_{country}: "{iban:own}"
  mistyped:
    dots:
    nbsp:
    double_spaces:
    line_break:
    space_after_country: "{iban:split}"
    wrong_digit:
    glued: {style: plain, before: IBAN}
  disguised: [spaced_out, zero_width, full_width]

national_id:
  default: true
  labels: ssn|social|national|nino|_id$|^id|tax|nif|nie|pesel|fiscal|aadhaar|tfn|identity|account
  # It has no value of its own, so the styles below apply to those of the countries.
  common:
    ssn_US: {value: "%##-##-####", check: us.ssn, country: US}
    itin_US: {value: "9##-7#-####", check: us.itin, country: US}
    nino_GB: {value: "[ACEHJ][ABEHL] ## ## ## [A-D]", country: GB}
    sin_CA: {value: "[1-7]## ### ###", check: ca.sin, country: CA}
    tfn_AU: {value: "%## ### ###", check: au.tfn, country: AU}
    ird_NZ: {value: "1[0-3]#-###-###", check: nz.ird, country: NZ}
    pps_IE: {value: "#{7}[A-W]", check: ie.pps, country: IE}
    aadhaar_IN: {value: "[2-9]### #### ####", check: in_.aadhaar, country: IN}
    pan_IN: {value: "???P?%###?", check: in_.pan, country: IN}
    steuer_id_DE: {value: "%# ### ### ###", check: de.idnr, country: DE}
    svnr_AT: {value: "%### {date:%d%m%y}", check: at.vnr, country: AT}
    ahv_CH: {value: "756.####.####.##", check: ch.ssn, country: CH}
    nir_FR: {value: "[12] {date:%y %m} [3-8]% %#% ##% ##", check: fr.nir, country: FR}
    nn_BE: {value: "{date:%y.%m.%d}-[1-8]##.##", check: be.nn, country: BE}
    bsn_NL: {value: "%###.##.###", check: nl.bsn, country: NL}
    dni_ES: {value: "%#{7}-?", check: es.dni, country: ES}
    nie_ES: {value: "[XY]-#{7}-?", check: es.nie, country: ES}
    nif_PT: {value: "[12]## ### ###", check: pt.nif, country: PT}
    codice_fiscale_IT:
      {value: "[BCDFGLMNRST]{6}[5-9]#[ABCDEHLMPRST][0145]%{H501|F205|L219|F839}?", check: it.codicefiscale, country: IT}
    pesel_PL: {value: "{date:%y%m%d}#####", check: pl.pesel, country: PL}
    rodne_cislo_CZ: {value: "{date:%y%m%d}/####", check: cz.rc, country: CZ}
    personnummer_SE: {value: "{date:%y%m%d}-%###", check: se.personnummer, country: SE}
    fodselsnummer_NO: {value: "{date:%d%m%y} [0-4]####", check: no.fodselsnummer, country: "NO"}
    cpr_DK: {value: "{date:%d%m%y}-[0-3]###", check: dk.cpr, country: DK}
    hetu_FI: {value: "{date:%d%m%y}-[1-8]##[0-9A-F]", check: fi.hetu, country: FI}
    cnp_RO: {value: "[12]{date:%y%m%d}[1-3]%%###", check: ro.cnp, country: RO}
    oib_HR: {value: "%#{10}", check: hr.oib, country: HR}
    amka_GR: {value: "{date:%d%m%y}#####", check: gr.amka, country: GR}
    kimlik_TR: {value: "%#{10}", check: tr.tckimlik, country: TR}
    cpf_BR: {value: "%##.###.###-##", check: br.cpf, country: BR}
    rut_CL: {value: "1#.###.###-#", check: cl.rut, country: CL}
    curp_MX: {value: "[GLMRS][AEO][BDLNRZ]?{date:%y%m%d}[HM]{DF|JC|NL}[BCDLMNRS]{3}0#", check: mx.curp, country: MX}
    resident_id_CN: {value: "{110105|310104|440106}{date:%Y%m%d}###[0-9X]", check: cn.ric, country: CN}
    my_number_JP: {value: "%### #### ####", check: jp.in_, country: JP}
    id_ZA: {value: "{date:%y%m%d} #### 08#", check: za.idnr, country: ZA}
    plain:
    spaces:
    dots:
    slashes:
    full_width:
  mistyped: [nbsp, en_dashes, underscores, line_break, wrong_digit]
  disguised: [spaced_out, words, zero_width]

address:
  default: true
  labels: address|street|loc|gpe|city|post|zip|building
  value: "{postal_address}"
  common:
    one_line_{country}:
    several_lines: "{postal_address:lines}"
    street_only: "{street_address}"
    upper:
  mistyped: {lower:, no_commas: {replace: {",": ""}}, nbsp:}

birth_date:
  default: true
  labels: birth|dob|date
  needs_cue: true
  value: "{date:%Y-%m-%d}"
  common:
    iso:  "{date:%Y-%m-%d}"
    day_first: "{date:%d/%m/%Y}"
    month_first: "{date:%m/%d/%Y}"
    dots: "{date:%d.%m.%Y}"
    short_year: "{date:%d/%m/%y}"
    month_name: "{date:%d %B %Y}"
    month_name_first: "{date:%B %d, %Y}"
  mistyped: {plain:, spaces:, short_month: "{date:%d-%b-%Y}"}
  disguised: [full_width]

ip:
  default: true
  labels: ^ip|_ip|url
  value: "{192.0.2|198.51.100|203.0.113}.{%|%#|1##}"
  common:
    v4: {style: usual}
    v4_with_port: {after: ":8443"}
    v6: "2001:db8:[1-9a-f][0-9a-f]{3}:%[0-9a-f]{3}:%[0-9a-f]{3}:%[0-9a-f]{3}:%[0-9a-f]{3}:%[0-9a-f]{3}"
    v6_short: "2001:db8:%[0-9a-f]{3}::%[0-9a-f]{2}"
    in_url: {before: "http://", after: /admin}
  mistyped: {commas:, glued: {before: ip}}
  disguised: {defanged: {replace: {".": "[.]"}}, hyphens:}

secret:
  default: true
  labels: secret|key|token|password|credential|jwt
  keeps_case: true
  value: "sk-*{48}"
  common:
    openai_key: {style: usual}
    aws_access_key: "AKIA[A-Z2-7]{16}"
    github_token: "ghp_*{36}"
    slack_token: "xoxb-%#{11}-%#{12}-*{24}"
    stripe_key: "sk_live_*{24}"
    google_key: "AIza*{35}"
    jwt: "{jwt}"
    bearer: {value: "*{40}", before: "Authorization: Bearer "}
    assignment: {value: "[0-9a-f]{32}", before: API_KEY=}
    in_url: {value: "*{18}", before: "postgres://app:", after: "@db.example.com/app"}
    private_key: {value: "MIIE*{60}\n*{64}\n*{32}", before: "-----BEGIN PRIVATE KEY-----\n", after: "\n-----END PRIVATE KEY-----"}
  mistyped: [line_break]
  disguised: [base64]

# The types below are planted only when --plant names them, or is `all`.
password:
  labels: password|secret|credential
  needs_cue: true
  keeps_case: true
  common: {random: "*{12}", symbols: "*{4}[!$&]*{4}[_+]##", word_and_digits: "{last_name}####"}
username:
  labels: user|handle|name
  needs_cue: true
  common: {plain: "{first}{last}##", handle: "@{first}_{last}"}
url:
  labels: url|link|domain
  common: {profile: "https://www.example.com/u/{first}-{last}", no_scheme: "example.org/~{first}{last}"}
passport:
  labels: passport|_id$
  needs_cue: true
  common: {digits: "%#{8}", letter_first: "?#{8}", two_letters: "??#{7}"}
driving_licence:
  labels: driv|licen|_id$
  needs_cue: true
  common: {letter_first: "?#{7}", grouped: "?###-####-####", long: "?{5}[5-9]0%1%#??9??"}
health_id:
  labels: nhs|medic|health|mrn|_id$
  value: "999 ### ####"
  check: gb.nhs
  common: {spaces:, plain:, hyphens:, record_number: {value: "MRN-#{8}", check: ""}}
bank_account:
  labels: bank|account|routing
  needs_cue: true
  common:
    routing_number: {value: "0[1-9]#{7}", check: us.rtn}
    sort_code: "##-##-## %#{7}"
    digits: "%#{11}"
card_security_code:
  labels: cvv|cvc|card|secur
  needs_cue: true
  common: {three_digits: "%##", four_digits: "%###"}
vat_number:
  labels: vat|tax
  common:
    german: {value: "DE%#{8}", check: de.vat}
    british: {value: "GB %## #### ##", check: gb.vat}
    italian: {value: "IT0%#{5}0[1-9]##", check: it.iva}
crypto_wallet:
  labels: crypto|wallet|bitcoin|ether
  keeps_case: true
  common: {ethereum: "0x[0-9a-f]{40}"}
mac_address:
  labels: mac
  value: "00:00:5e:00:53:[0-9a-f]{2}"
  common: {colons: {style: usual}, hyphens:, upper:}
imei:
  labels: imei|device|phone
  value: "35-######-######-#"
  check: imei
  common: [hyphens, plain, spaces]
licence_plate:
  labels: plate|vehicle|vrm|regist
  needs_cue: true
  common: {"usual_{country}": "{license_plate}"}
vin:
  labels: vin|vehicle
  common: {usual: "{vin}"}
coordinates:
  labels: coord|gps|loc|geo
  common: {decimal: "[1-6]#.#{5}, -%#.#{5}", degrees: "[1-6]#°[1-5]#'[1-5]#\"N %#°[1-5]#'[1-5]#\"W"}
postcode:
  labels: post|zip|address|loc
  needs_cue: true
  common: {"usual_{country}": "{postcode}"}
age:
  labels: age|date
  needs_cue: true
  common: {number: "[2-8]#", over_89: "9#"}

# Not personal data. Masking these is over-masking.
look-alike:
  needs_cue: true
  common:
    order_number: "{ORD-|A|PO-}%#{5}"
    invoice_number: "INV-20[12]#-####"
    timestamp: "20[12]#-0%-1%T1#:[0-5]#:[0-5]#Z"
    unix_timestamp: "17#{11}"
    compact_timestamp: "202#0%1%1#[0-5]#[0-5]#"
    delivery_date: "{202#-0%-1%|1%.0%.202#|0%/1%/202#}"
    version: "%.%#.%"
    price: "{$|€|£}{%#|%##|%,###}.##"
    quantity: "%,###,###"
    error_code: "{E|ERR-|0x8}####"
    product_code: "??-###-?#"
    isbn: {value: "978-[01]-###-#####-#", check: isbn}
