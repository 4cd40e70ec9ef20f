"""The bundled sample: synthetic, model-labelled customer-service pairs."""
