//! Tells what a person's message asks for, in English or Korean. When in doubt, it asks for nothing.

#[derive(Debug, PartialEq)]
pub enum Ask {
    Stop,
    Go,
    Work,
    Nothing,
}

const FILLERS: [&str; 22] = [
    "please", "ok", "okay", "yes", "no", "now", "just", "then", "and", "so", "right", "hey", "oh", "let's", "lets",
    "go", "ahead", "can", "could", "you", "great", "good",
];
const AFTER_STOP: [&str; 18] = [
    "it",
    "that",
    "this",
    "here",
    "there",
    "for",
    "now",
    "a",
    "moment",
    "second",
    "sec",
    "minute",
    "please",
    "working",
    "implementing",
    "everything",
    "stop",
    "wait",
];
const WORK_VERBS: [&str; 22] = [
    "fix",
    "add",
    "implement",
    "build",
    "continue",
    "make",
    "create",
    "refactor",
    "update",
    "remove",
    "work",
    "finish",
    "proceed",
    "resume",
    "complete",
    "develop",
    "change",
    "tackle",
    "keep",
    "carry",
    "do",
    "pick",
];
const EXPLAINING: [&str; 22] = [
    "explain",
    "describe",
    "summar",
    "clarify",
    "tell me",
    "simpler",
    "clearer",
    "설명",
    "정리",
    "요약",
    "알려",
    "왜",
    "뭐",
    "무엇",
    "어떻게",
    "어때",
    "상황",
    "까요",
    "나요",
    "인가",
    "는지",
    "말해",
];
const KOREAN_WAIT: [&str; 4] = ["그만", "잠깐", "멈춰", "잠시만"];
const KOREAN_HALT: [&str; 2] = ["중단", "중지"];
const KOREAN_WORK: [&str; 12] =
    ["구현", "진행", "고쳐", "수정", "추가", "만들어", "작업", "이어서", "계속", "개발", "착수", "처리"];
const GO: [&str; 4] = ["start implementing", "begin implementing", "start the implementation", "start implementation"];
const KOREAN_GO: [&str; 4] = ["구현 시작", "구현시작", "구현을 시작", "개발 시작"];
const NOT_YET: [&str; 20] = [
    "later",
    "tomorrow",
    "하면",
    "내일",
    "don't",
    "do not",
    "dont",
    "not yet",
    "before",
    "never",
    "when",
    "if ",
    "after",
    "until",
    "전에",
    "하지 마",
    "하지마",
    "말고",
    "않",
    "나중",
];
const REVIEW: [&str; 11] = [
    "review",
    "check with me",
    "ask me",
    "show me first",
    "let me see",
    "let me look",
    "my approval",
    "검토",
    "리뷰",
    "확인받",
    "물어봐",
];

pub fn classify(prompt: &str) -> Ask {
    let prompt = prompt.trim().to_lowercase().replace('’', "'");
    let has = |text: &str, phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let clauses: Vec<Vec<_>> = (prompt.split([',', '.', '!', '?', ';', ':', '\n', '…', '—']))
        .map(|clause| clause.split_whitespace().skip_while(|word| FILLERS.contains(word)).collect())
        .filter(|words: &Vec<_>| !words.is_empty())
        .collect();
    let is_stop = |words: &Vec<&str>| match words[..] {
        ["stop" | "wait" | "pause" | "error", ref rest @ ..] | ["hold" | "hang", "on", ref rest @ ..] => {
            rest.iter().take_while(|word| **word != "and").all(|word| AFTER_STOP.contains(word))
        }
        _ if has(&words.concat(), &["지마", "지말", "그만큼"]) => false,
        [first, ..] if KOREAN_WAIT.iter().any(|wait| first.starts_with(wait)) => true,
        // These are nouns too, so only a short clause that ends in one is an order.
        [.., last] => words.len() <= 3 && KOREAN_WAIT.iter().chain(&KOREAN_HALT).any(|stop| last.starts_with(stop)),
        [] => false,
    };
    let is_question = prompt.contains(['?', '？'])
        || ["what", "why", "how", "should", "is ", "are ", "does ", "do you", "which", "where"]
            .iter()
            .any(|it| prompt.starts_with(it));
    let is_go = |words: &Vec<&str>| {
        let clause = words.join(" ");
        // An order starts its clause: "we may start implementing" is none.
        let is_order = clause.split(" and ").any(|part| GO.iter().any(|go| part.starts_with(go)));
        (is_order || has(&clause, &KOREAN_GO))
            && !has(&clause, &NOT_YET)
            && !has(&clause, &EXPLAINING)
            && !clause.contains(['"', '`'])
    };
    if clauses.first().is_some_and(is_stop) || (clauses.len() <= 3 && clauses.last().is_some_and(is_stop)) {
        Ask::Stop
    } else if !is_question
        && clauses.iter().any(is_go)
        && !["before", "when", "if ", "after", "once"].iter().any(|it| prompt.starts_with(it))
    {
        Ask::Go
    } else if is_question || has(&prompt, &EXPLAINING) {
        Ask::Nothing
    } else if clauses.iter().any(|words| {
        (WORK_VERBS.contains(&words[0]) || has(&words.concat(), &KOREAN_WORK))
            && !has(&words.join(" "), &["do not", "하지 마", "하지마", "전에"])
    }) {
        Ask::Work
    } else {
        Ask::Nothing
    }
}

/// Whether the person wants to see things before the work goes on.
pub fn calls_for_review(prompt: &str) -> bool {
    let prompt = prompt.to_lowercase().replace("preview", "").replace("reviewed", "").replace("reviews", "");
    let is_waived = ["no review", "no need", "without", "don't ask", "없이", "끝났", "완료", "했어"]
        .iter()
        .any(|phrase| prompt.contains(phrase));
    REVIEW.iter().any(|phrase| prompt.contains(phrase)) && !is_waived
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_told_apart() {
        let stop = [
            "stop",
            "Stop!",
            "wait",
            "Wait, that is wrong",
            "please stop now",
            "hold on",
            "ok, stop",
            "stop and tell me where you are",
            "잠깐 그 파일은 내가 볼게",
            "작업 중단",
            "그만",
            "잠깐만요",
            "이제 그만",
            "잠깐, 그거 아니야",
        ];
        let go = [
            "start implementing",
            "Looks good. Start implementing.",
            "ok go ahead and start implementing",
            "Start implementing. Summarize at the end.",
            "read the plan and start implementing",
            "구현 시작",
            "좋아, 구현 시작해줘",
        ];
        let work = [
            "fix the next one",
            "Please add a search box",
            "let's continue",
            "다음 큐 이어서 진행해",
            "로그인 버그 고쳐줘",
            "add a stop button",
            "중단 버튼 추가해줘",
        ];
        let nothing = [
            "Can you explain what this does?",
            "what happens when I say start implementing",
            "don't start implementing yet",
            "구현 시작 전에 계획부터 보자",
            "조금 더 쉽게 설명해줘",
            "다시 정리해줘",
            "진행 상황 알려줘",
            "thanks",
            "we may start implementing on Monday",
            "if the build is green, start implementing",
            "중단하지 마",
            "stop the server from crashing",
            "wait for the spinner to go",
            "make that simpler",
            "",
        ];
        for (prompts, ask) in [(&stop[..], Ask::Stop), (&go, Ask::Go), (&work, Ask::Work), (&nothing, Ask::Nothing)] {
            for prompt in prompts {
                assert_eq!(classify(prompt), ask, "{prompt}");
            }
        }
    }
}
