"""Column names that denote a record number or a personal detail, in several languages.

Each pattern is matched against the whole name in lower case, without accents, spaces or punctuation.
"""

import re
import unicodedata

from superlearner_core.data.columns.spelling import name_words

_PERSON = (
    "patient|pat|pt|u?subject|u?subj|participant|person|individual|respondent|case|record|recording|sample"
    "|specimen|encounter|row|patienten|patiente|paciente|paziente|pacjenta|proband(en)?|teilnehmer|sujet|sujeto"
)
_NUMBER = "id|identifier|no|nr|nbr|num|number|code|key|#|nummer|numero"
_OF = "(de|du|del|di|do|da|dela|della|d)?"
_RECORD = (
    "nhs|chi|chart|medicalrecord|medrec|mr|healthrecord|hospitalrecord|healthcard|accession|serial|casenotes?"
    "|socialsecurity|nationalinsurance|aufnahme|akten|versicherten|dossier|journal|sejour"
    "|historia(clinica)?|expediente|prontuario|cartella(clinica)?"
)
_RECORD_ACRONYM = (
    "fall(nr|nummer|id)|mrn|ssn|seqn|uhid|urn|nhi|ipp|nhc|bsn|pesel|cpr(nr|nummer)|codicefiscale|prontuario"
    "|(病[历歷案例]|住院|门诊|門診|患者|病人|カルテ|診察券)(号|號|编号|編號|番号|id)|(환자|등록|차트)(번호|id)"
    "|номер(истории(болезни)?|карты|пациента)|(hasta|protokol|dosya)(no|numarası)"
)
# Romance and Slavic names put the number first. In English that order is a count: "number of patients".
_NUMBER_FIRST = (
    rf"(id|identifiant|numero|numer|nr|nro|codigo|codice){_OF}(pa[ct]iente?|paziente|pacjenta|sujeto?)"
    rf"|(id|numero|num|nro|no|n){_OF}(dossier|sejour|historia(clinica)?|expediente|prontuario|cartella(clinica)?)"
)
_RECORD_NUMBER = re.compile(
    rf"({_PERSON}|{_RECORD})({_NUMBER})|(p|s|rand|uu|gu|unique)?id(no|nr|num|number|code)?|identifier"
    rf"|rownames?|id({_PERSON})|{_NUMBER_FIRST}|({_PERSON}|hospital)?({_RECORD_ACRONYM})"
    "|patient|u?subject|subj|participant|record|recording"
)
# A hospital number is a patient's in a British table and a site's in a multicentre one.
_SITE_OR_RECORD_NUMBER = re.compile(
    r"(hosp(ital)?|clinic|unit|ur|study|trial|file|folder|card|reg(istration|istry|ister)?|ip|op|ipd|opd|member"
    r"|client|donor|screening|rand(omi[sz]ation)?|enrol+ment|admission|episode|account|lab)"
    r"(id|no|nr|nbr|num|number|#)|hn|nip"
)
# These name an identifier only when the values bear it out: "case" may be an outcome, and "opioid" a dose.
_POSSIBLE_ID = re.compile(
    rf"{_PERSON}|{_NUMBER}|(hospital|study|s|sl|sr)({_NUMBER})|index|obs"
    r"|unnamed\d+|.*(?<![aeiou])id"
)
_ORDINARY_WORD = re.compile(r"(lip|ac|cov|val|morb|carot|sol|rap|hum|m)id$")

_OWNER = rf"({_PERSON}|client|child|baby|mother|father|parent|guardian|spouse|nextofkin|nok|contact)s?"
_NAME = "names?|nom|nombre|nome|naam|navn|namn"
_FULL_NAME = re.compile(
    rf"({_OWNER})?(fullname|nomprenom|nomcomplet|nombrecompleto|nomecompleto|姓名|氏名|성명|фио)"
    rf"|{_OWNER}({_NAME})|({_NAME})(of(the)?|des|{_OF})({_OWNER})|患者(姓名|氏名|名)"
)
_PERSONAL_DETAIL = re.compile(
    rf"({_OWNER})?((first|last|middle|given|family|maiden|sur|fore|nick|vor|nach|familien|f|l)names?"
    r"|initials|initiales|iniciales|initialen|prenom|nomdefamille|apellidos?\d?|cognome|sobrenome"
    r"|(voor|achter)naam|nazwisko|фамилия|имя)"
)
# These may also head a few categories: "address" as urban, suburban or rural.
_POSSIBLE_PERSONAL_DETAIL = re.compile(
    rf"{_NAME}|({_OWNER})?((home|street|postal|residential|mailing)?(address|addr)(line)?\d?|street|adresse?"
    r"|anschrift|strasse|direccion|domicilio|indirizzo|endereco|地址|住所|住址|адрес|e?mail(address)?)"
)
_PHONE = re.compile(
    rf"({_OWNER})?(home|work|mobile|cell)?(phone|tele(phone|fono?|foon|fone)|tel|mobile|cell|fax|contact|电话|電話)"
    r"(no|nr|num|number|nummer|#|番号|号码)?\d?"
)


def denotes_record_number(name: str) -> bool:
    """Whether `name` denotes an ID whatever the values are, as "PatientNo" and "Fallnummer" do."""
    return bool(_RECORD_NUMBER.fullmatch(_normalize_name(name)))


def denotes_site_or_record_number(name: str) -> bool:
    return bool(_SITE_OR_RECORD_NUMBER.fullmatch(_normalize_name(name)))


def may_denote_id(name: str) -> bool:
    normalized = _normalize_name(name)
    return bool(_POSSIBLE_ID.fullmatch(normalized)) and not _ORDINARY_WORD.search(normalized)


def denotes_full_name(name: str) -> bool:
    return bool(_FULL_NAME.fullmatch(_normalize_name(name)))


def denotes_personal_detail(name: str) -> bool:
    return bool(_PERSONAL_DETAIL.fullmatch(_normalize_name(name))) or denotes_full_name(name)


def may_denote_personal_detail(name: str) -> bool:
    return bool(_POSSIBLE_PERSONAL_DETAIL.fullmatch(_normalize_name(name)))


def denotes_phone_number(name: str) -> bool:
    return bool(_PHONE.fullmatch(_normalize_name(name)))


def _normalize_name(name: str) -> str:
    if not name.isascii():
        # Only Latin accents are removed: the marks of kana and Hangul are composed again.
        decomposed = unicodedata.normalize("NFKD", name.replace("ß", "ss"))
        name = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))
    return "".join(name_words(name))
