import type { Reply, Scene } from "./world";

/** shop is a small repository in which discounts are rounded wrongly. */
export const shop = {
  "README.md": "# Shop\n\nPrices are whole cents.\n",
  ".gitignore": "__pycache__/\n",
  "shop/__init__.py": "",
  "shop/cart.py": `from dataclasses import dataclass


@dataclass
class Line:
    sku: str
    cents: int
    quantity: int = 1


def subtotal(lines):
    return sum(line.cents * line.quantity for line in lines)


def discount(cents, percent):
    """Return the amount to take off, in whole cents."""
    return int(cents * percent / 100)


def total(lines, percent=0):
    cents = subtotal(lines)
    return cents - discount(cents, percent)
`,
  "tests/__init__.py": "",
  "tests/test_cart.py": `import unittest

from shop.cart import Line, discount, total


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([Line("tea", 450, 2)]), 900)

    def test_discount_rounds_half_up(self):
        self.assertEqual(discount(1050, 5), 53)
`,
};

export const check = "python3 -m unittest -v";

export const bash = (command: string, text?: string): Reply => ({
  text,
  tool: "Bash",
  input: { command },
  outputTokens: 900,
});
export const use = (tool: string, input: object): Reply => ({
  tool: `mcp__agentos__${tool}`,
  input,
  outputTokens: 1800,
});

const file_path = "/workspace/shop/shop/cart.py";
const read: Reply = { tool: "Read", input: { file_path }, outputTokens: 400 };
const edit = (text: string, old_string: string, new_string: string): Reply => ({
  text,
  tool: "Edit",
  input: { file_path, old_string, new_string },
  outputTokens: 2600,
});

export const rounding = "Round discounts half up, so that totals match the invoices";

/** The model claims success too early, and mends the rest once its prompt holds the check's failure. */
export const mendRounding: Scene[] = [
  {
    when: "52 != 53",
    replies: [
      read,
      edit(
        "Python's `round` goes to the even neighbour, so 52.5 became 52. Integer arithmetic avoids that.",
        "return round(cents * percent / 100)",
        "# round() goes to the even neighbour, and invoices go up.\n    return (cents * percent + 50) // 100",
      ),
      bash(check),
      { text: "Discounts now round **half up**, in integer arithmetic. Both tests pass." },
    ],
  },
  {
    when: rounding,
    replies: [
      read,
      edit("`int` cuts the fraction off.", "return int(", "return round("),
      { text: "Done. All tests pass now." },
    ],
  },
];

export const question = {
  question: "Should orders that were already invoiced be recalculated?",
  severity: "high",
  evidence:
    "412 orders from last quarter differ by one cent under the new rounding. Together that is $4.12, and all of them are paid.",
  recommendation: "Leave them as they are. A paid invoice should not change, and the sum is small.",
  alternatives: [
    "Leave paid orders as they are",
    "Recalculate them and issue credit notes",
    "Recalculate only this month",
  ],
  dueIn: "24h",
  default: "Leave all orders untouched, and report the difference.",
};
