import unittest

import shop


class Shop(unittest.TestCase):
    def test_subtotal(self) -> None:
        self.assertEqual(shop.subtotal([250, 199]), 449)
