"""The exchange about one motif: ask, check, and ask again with the reason."""

import json
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from stormwall.interpret.answers import LONGEST, Rejected, answer_schema, checked_answer, own_markers

log = logging.getLogger(__name__)
Complete = Callable[[Sequence[Mapping[str, str]], Mapping[str, Any]], str]
COLUMNS = ["status", "name", "description", "genes", "confidence", "attempts", "reason"]
INSTRUCTIONS = (
    "You name motifs in spatial transcriptomics. A motif is a group of cells with similar expression and "
    "surroundings. Use only the evidence given, and mention no gene that is not in it. Reply with one JSON "
    'object: "genes" (1 to 8 of the motif\'s own markers that support the name), '
    f'"name" (a few words, at most {LONGEST["name"]} characters), '
    f'"description" (one or two sentences, at most {LONGEST["description"]} characters) and '
    '"confidence" (low, medium or high).'
)


def name_motif(
    complete: Complete,
    evidence: Mapping[str, Any],
    panel: Collection[str],
    context: str | None,
    attempts: int,
) -> dict[str, Any]:
    """A row of `COLUMNS`. Nothing of a rejected answer is kept but the reason."""
    if not (markers := own_markers(evidence)):
        return {"status": "no_evidence", "attempts": 0, "reason": "no gene is raised in this motif"}
    question = (
        f"Tissue: {context}\n" if context else ""
    ) + f"Evidence: {json.dumps(evidence, ensure_ascii=False)}"
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
    for attempt in range(1, attempts + 1):
        text = complete(messages, answer_schema(markers))
        try:
            answer = checked_answer(text, evidence, panel, context or "")
        except Rejected as rejection:
            reason = str(rejection)
            log.info("attempt %d rejected: %s", attempt, reason)
            messages = [
                *messages,
                {"role": "assistant", "content": text or "(no answer)"},
                {
                    "role": "user",
                    "content": f"That answer was rejected: {reason}. Reply with a corrected object.",
                },
            ]
        else:
            return answer | {"status": "ok", "genes": ", ".join(answer["genes"]), "attempts": attempt}
    return {"status": "failed", "attempts": attempts, "reason": reason}
