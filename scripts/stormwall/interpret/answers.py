"""The form that an answer must take, and the check of its genes against the evidence."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

LONGEST = {"name": 60, "description": 600}
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-.][A-Z0-9][A-Za-z0-9]*)*")
# Capitals throughout (VWF), or a capital and a digit (Col1a1).
_LIKE_A_SYMBOL = re.compile(r"(?=.{3})(?:[A-Z][A-Z0-9.-]*|[A-Z].*\d.*)")
_NOT_GENES = frozenset(
    {
        "CAF",
        "CRC",
        "CTL",
        "DNA",
        "ECM",
        "EMT",
        "MHC",
        "NKT",
        "PDAC",
        "RNA",
        "TAM",
        "TCR",
        "TLS",
        "TME",
        "TNBC",
    }
    | {"TH1", "TH2", "TH17", "III"}
)


class Rejected(Exception):
    """An answer that cannot be accepted. The message goes back to the model."""


def answer_schema(genes: list[str] | None = None) -> dict[str, Any]:
    """With `genes`, a server that enforces the schema cannot list any other."""
    gene = {"type": "string"} | ({"enum": genes} if genes else {})
    properties = {
        "genes": {"type": "array", "items": gene, "minItems": 1, "maxItems": 8},
        "name": {"type": "string"},
        "description": {"type": "string"},
        "confidence": {"type": "string", "enum": ["low", "medium", "high"]},
    }
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def own_markers(evidence: Mapping[str, Any]) -> list[str]:
    return [marker["gene"] for marker in evidence["markers"]]


def checked_answer(
    text: str, evidence: Mapping[str, Any], panel: Collection[str], context: str = ""
) -> dict[str, Any]:
    """The answer's fields, or `Rejected` with the reason. A server's own enforcement is not trusted."""
    try:
        answer = json.loads(re.sub(r"^```(?:json)?|```$", "", text.strip()))
    except ValueError as error:
        raise Rejected(f"it is not one complete JSON object ({error})") from None
    if problem := best_match(Draft202012Validator(answer_schema()).iter_errors(answer)):
        raise Rejected(f"{problem.json_path} does not fit the schema: {problem.message[-200:]}")
    for field, longest in LONGEST.items():
        answer[field] = " ".join(answer[field].split())
        if not 0 < len(answer[field]) <= longest or not answer[field].isprintable():
            raise Rejected(f"`{field}` must be plain text of 1 to {longest} characters")
    markers = {gene.upper(): gene for gene in own_markers(evidence)}
    if foreign := [gene for gene in answer["genes"] if gene.upper() not in markers]:
        raise Rejected(f"`genes` holds {', '.join(foreign)}, not among this motif's markers")
    shown = json.dumps(evidence, ensure_ascii=False) + " " + context
    if foreign := unsupported_symbols(f"{answer['name']} {answer['description']}", shown, panel):
        raise Rejected(
            f"the text cites {', '.join(foreign)}, not in the evidence; spell out any abbreviation"
        )
    return answer | {"genes": list(dict.fromkeys(markers[gene.upper()] for gene in answer["genes"]))}


def unsupported_symbols(prose: str, shown: str, panel: Collection[str]) -> list[str]:
    """Words that the model was not shown, and that are a gene of the panel or look like a gene's symbol."""
    seen = {word.upper() for word in _WORD.findall(shown)}
    numbered = {gene.upper() for gene in panel if re.search(r"\d", gene)}

    def supported(word: str) -> bool:
        symbol = word.upper()
        # CD8 stands for CD8A, but CD4 does not stand for CD40LG.
        if symbol in seen or (
            symbol[-1].isdigit() and any(symbol == gene[:-1] for gene in seen if gene[-1].isalpha())
        ):
            return True
        if word in panel or symbol in numbered:
            return False
        # CD8-T is two words, but the pieces of PD-L1 are too short to be judged alone.
        if len(parts := _WORD.findall(word.replace("-", " "))) > 1 and max(map(len, parts)) > 2:
            return all(map(supported, parts))
        return symbol in _NOT_GENES or not _LIKE_A_SYMBOL.fullmatch(word)

    return list(dict.fromkeys(word for word in _WORD.findall(prose) if not supported(word)))
