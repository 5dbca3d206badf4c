"""Trees as R, Weka and scikit-learn print them."""
