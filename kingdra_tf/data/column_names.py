"""What a column's name says about its cells, where the cells alone cannot tell."""

import re

# Matched against the name as lower-case words: "storeID" and "store_id" are both "store id".
CODE = re.compile(
    r"(^| )(id|uuid|guid|key|code|zip|zipcode|zip5|postcode|postalcode|pincode|plz|fips|phone"
    r"|telephone|tel|mobile|fax|account|acct|iban|sku|ssn|isbn|ean|upc|barcode)$"
    r"|^id |^(index|idx|level 0|unnamed 0)$"
    r"|(^| )(phone|mobile|account|acct|card|customer|client|member|employee|order|invoice|ticket"
    r"|serial|policy|case|item|part|store|room|row|id|ref|reference) ?(number|num|no|nr)$"
)
JOINED_ID = re.compile(r"[a-z]{3,}id$")  # As in "customerid".
WORD_ENDING_IN_ID = re.compile(r"(aid|acid|lipid|grid|uid|[ao]lid|oid|mid|rapid|brid|vid|[xn]bid)$")
PERSON_OR_PLACE = re.compile(
    r"(^| )(surname|author|owner|contact|address|street)$|^name$"
    r"|(first|last|full|given|family|user|customer|client|employee|contact|patient|student) ?name$"
)
PROSE = re.compile(
    r"(^| )(title|subject|headline|description|summary|text|product|item|query)s?( name)?$"
)


def _words(name: object) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def suggests_code(name: object) -> bool:
    words = _words(name)
    return bool(
        CODE.search(words) or (JOINED_ID.search(words) and not WORD_ENDING_IN_ID.search(words))
    )


def suggests_person_or_place(name: object) -> bool:
    return bool(PERSON_OR_PLACE.search(_words(name)))


def suggests_prose(name: object) -> bool:
    return bool(PROSE.search(_words(name)))
