"""Training word vectors with Keras, on one worker or several."""
