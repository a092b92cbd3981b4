"""Raw samples to vectors. The same Keras layers serve fitting, prediction and export."""
