from probemark.core.test import CHAINS as CHAINS
