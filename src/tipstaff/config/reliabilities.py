"""`[reliabilities]`: how far an assessment believes each source of evidence."""

from typing import Annotated, Literal

from msgspec import Meta

from tipstaff.config.section import Section

Method = Literal[
    "structured_interview", "job_knowledge", "biodata", "work_sample", "cognitive_ability", "integrity",
    "assessment_centre", "unstructured_interview", "reference", "contribution", "ledger", "claim",
]  # fmt: skip
_Validity = Annotated[float, Meta(ge=0, le=0.9)]
_Years = Annotated[float, Meta(ge=0.01)]


class Reliabilities(Section, frozen=True, kw_only=True):
    """Each is a correlation with later performance. The first eight are those of Sackett et al. 2022."""

    structured_interview: _Validity = 0.42
    job_knowledge: _Validity = 0.40
    biodata: _Validity = 0.38
    work_sample: _Validity = 0.33
    cognitive_ability: _Validity = 0.31
    integrity: _Validity = 0.31
    assessment_centre: _Validity = 0.29
    unstructured_interview: _Validity = 0.19
    reference: _Validity = 0.25
    contribution: _Validity = 0.30
    ledger: _Validity = 0.70
    """An agent's record of outcomes on the very work."""
    claim: _Validity = 0.15
    half_life_years: _Years = 4
    agent_half_life_years: _Years = 0.5
    """Agents change faster than people."""
