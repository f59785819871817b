"""Pa-MACRO as a method: its fit, tuning and ablation."""
