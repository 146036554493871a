"""Reads and uses the desk's pages through a plain HTTP client."""

import html
import json
import re


def hidden_in(markup):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', markup)
    return {name: html.unescape(value) for name, value in found}


def log_in(served, **grants):
    return submit(served, "/login", key=served.key(**grants), next="/")


def submit(served, path, **typed):
    """Posts a page's hidden fields back to it, with what was typed."""
    return served.http.post(path, data=hidden_in(served.http.get(path).text) | typed)


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def rows(markup, source):
    with_notes = re.findall(r'(?s)<tr.*?</tr>(?!\s*<tr class="notes)', markup)
    return [row for row in map(words, with_notes) if source in row]


def links(markup):
    found = re.findall('(?s)<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', markup)
    return [(words(text), html.unescape(target)) for target, text in found]


def address(markup, label):
    return next(target for text, target in links(markup) if text == label)


def charts(markup):
    """The values of each series, by its chart's caption."""
    found = re.findall("(?s)data-chart='([^']*)'.*?<figcaption>(.*?)</figcaption>", markup)
    return {
        words(caption): {each["name"]: each["values"] for each in json.loads(chart)["series"]}
        for chart, caption in found
    }
