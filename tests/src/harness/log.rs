//! A step's output, as GitHub reads it.

/// What GitHub makes of one stream of a step.
#[derive(Debug, Default)]
pub struct Log {
    /// What a person sees. A mask holds from its own line on.
    pub shown: String,
    /// The workflow commands that took effect, apart from those that stop and resume them.
    pub commands: Vec<String>,
}

impl Log {
    pub fn read(stream: &str) -> Self {
        let (mut log, mut masks, mut stopped) = (Self::default(), Vec::<String>::new(), None);
        for line in stream.split(['\r', '\n']) {
            match (command(line), &stopped) {
                (Some((name, _)), Some(token)) if name == *token => stopped = None,
                (Some((name, token)), None) if name == "stop-commands" => stopped = Some(token),
                (Some((name, value)), None) => {
                    if name == "add-mask" {
                        masks.extend(value.split(['\r', '\n']).map(|it| it.trim().to_owned()));
                    }
                    log.commands.push(name);
                }
                _ => {
                    let masks = masks.iter().filter(|mask| !mask.is_empty());
                    log.shown +=
                        &masks.fold(format!("{line}\n"), |it, mask| it.replace(mask, "***"));
                }
            }
        }
        log
    }
}

fn command(line: &str) -> Option<(String, String)> {
    let new = line.trim_start().strip_prefix("::").and_then(|rest| rest.split_once("::"));
    let (head, value) = new.or_else(|| line.split_once("##[")?.1.split_once(']'))?;
    let value = value.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%");
    Some((head.split(' ').next()?.to_lowercase(), value))
}
