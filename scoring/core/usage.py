"""What a submission says that its answers cost."""

from pydantic import BaseModel, Field

from scoring.core.display import dollars


class Usage(BaseModel, frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True):
    """Self-reported, for the whole submission. Null is unknown."""

    input_tokens: int | None = Field(None, description="Cached tokens are included.")
    output_tokens: int | None = Field(None, description="Reasoning is included.")
    tokens_per_answer: float | None = Field(None, description="Among the answers that report tokens.")
    cost_usd: float | None = None
    cost_usd_per_1000: float | None = Field(None, description="For 1,000 of the answers that have a cost.")

    def sentence(self) -> str:
        parts = []
        if self.tokens_per_answer is not None:
            counts = {"input": self.input_tokens, "output": self.output_tokens}
            in_all = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "none"
            parts.append(f"{self.tokens_per_answer:,.0f} tokens an answer ({in_all} in all)")
        if self.cost_usd is not None:
            parts.append(
                f"US${dollars(self.cost_usd_per_1000)} for 1,000 answers (US${dollars(self.cost_usd)} in all)"
            )
        return f"Self-reported usage: {', and '.join(parts)}."
