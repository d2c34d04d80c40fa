"""A scikit-learn pipeline as a model: whyword explain TEXT --model examples/bag_of_words.py:pipeline"""

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

# Model-written and model-labelled.
MESSAGES = {
    "Win a free prize now": "spam",
    "Free entry, claim your prize": "spam",
    "Claim cash now": "spam",
    "Lunch at noon tomorrow?": "ham",
    "The meeting moved to noon": "ham",
    "See you at lunch": "ham",
}

pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit([*MESSAGES], [*MESSAGES.values()])
