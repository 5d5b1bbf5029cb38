//! Reads the tasks of a Markdown checklist, as people type them.

use std::sync::LazyLock;

use regex::Regex;

use super::import::Item;
use super::pattern;

static TASK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?:[-*+•–]|\d+[.)])\s*)?(?:\\?\[\s*[xX✓✔~/-]?\s*\\?\](?:\s+|$)|[☐☑☒✅⬜]\s*|\[ \])(.*)$")
});
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*+•–]|\d+[.)])\s+(.*)$"));
/// Spec Kit's `T001 [P] [US1]`.
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\**(T\d{2,}|[A-Z]{1,6}-\d+)\**[:.]?\s+(?:\[\w+\]\s*)*(.+)$"));

pub fn read(text: &str) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    let mut fence = None::<&str>;
    let mut is_in_comment = false;
    // The last task's indent while lines may still belong to it, and whether they go on its title.
    let mut open = None::<usize>;
    let mut is_in_title = false;
    for line in text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        let content = line.trim_start_matches(|c: char| c.is_whitespace() || c == '>' || c == '\u{feff}');
        let indent = line[..line.len() - content.len()].replace('\t', "    ").chars().count();
        let content = content.trim_end();
        let marks = &content[..content.len() - content.trim_start_matches(['`', '~']).len()];
        if let Some(opening) = fence {
            fence = (!(content.starts_with(opening) && marks == content)).then_some(opening);
        } else if is_in_comment || content.starts_with("<!--") {
            is_in_comment = !content.contains("-->");
        } else if marks.len() >= 3 && !content[marks.len()..].contains('`') {
            fence = Some(marks);
        } else if let Some(task) = TASK.captures(content).map(|task| task[1].trim().to_owned()) {
            let (id, title) =
                NUMBERED.captures(&task).map_or((None, task.clone()), |it| (Some(it[1].to_owned()), it[2].to_owned()));
            open = (!title.is_empty()).then_some(indent);
            is_in_title = true;
            items.extend(open.map(|_| Item { id, title, ..Item::default() }));
        } else if let Some(item) = items.last_mut().filter(|_| open.is_some_and(|task| indent > task)) {
            match (BULLET.captures(content), item.criteria.last_mut()) {
                _ if content.is_empty() => {}
                (Some(bullet), _) => item.criteria.push(bullet[1].to_owned()),
                (None, Some(last)) => *last = format!("{last} {content}"),
                (None, None) if is_in_title => item.title = format!("{} {content}", item.title),
                (None, None) => item.criteria.push(content.to_owned()),
            }
        } else {
            open = open.filter(|_| content.is_empty());
            is_in_title = false;
        }
    }
    items
}
