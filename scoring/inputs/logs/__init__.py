"""Models' replies, samples and tokens, from a table or from the log of any tool. It knows no kind.

replies = read_replies(source, Asked(ids, is_answer, example), LogOptions.read(options), limits)
answer = final_answer(replies.samples[0][position], find)
"""

from scoring.inputs.logs.final_answers import NoAnswer, final_answer
from scoring.inputs.logs.matching import Asked, Matched
from scoring.inputs.logs.options import LogOptions, required_samples
from scoring.inputs.logs.replies import Replies, read_replies
from scoring.inputs.logs.stops import Unfinished

__all__ = [
    "Asked",
    "LogOptions",
    "Matched",
    "NoAnswer",
    "Replies",
    "Unfinished",
    "final_answer",
    "read_replies",
    "required_samples",
]
