"""A roadmap in LUMI's format, for tests."""

from datetime import date, timedelta

NAME = "ROADMAP.md"
_TEXT = """\
# Shop

A preface of the user's own.

## 1. Project Center of Gravity

**Core Purpose:** Sell tea at the café.

**What This Project Must Not Become:** A marketplace.

## 2. Roadmap Health

**Status:** Coherent

## 3. Strategic Narrative

```markdown
## 4. Now
### 9. An example, and no item
```

## 4. Now

### 1. SHOP-1: Faster cart

**Owner:** Ada

### 2. Gift cards

Sold in tens.

---

## 5. Next

### 1. Invoices

## 6. Later

## My own section

### 1. Not an item

## 7. Discovery

## 8. Maintenance Gravity

## 9. Centralization & Code Soup Audit

**Overall Code Soup Risk:** Low

## 10. Decision Log

## 11. Recent Checkpoint

**Date:** {day}

## 12. Archive

### Logins

Done long ago.
"""


def days_ago(days):
    return date.today() - timedelta(days)


def roadmap(days_old=0):
    """With None, it has no date."""
    return _TEXT.format(day="YYYY-MM-DD" if days_old is None else days_ago(days_old))
