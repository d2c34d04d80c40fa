"""The name by which pictures and summaries tell an explanation's texts apart."""

from whyword.records.explanation import Explanation

text_name = Explanation.segment_name
