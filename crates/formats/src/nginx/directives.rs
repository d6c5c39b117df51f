//! nginx's configuration syntax, as `ngx_conf_read_token` reads it.

use alloc::{string::String, vec::Vec};
use core::{iter::Peekable, str::Chars};

use shardroute::{ErrorKind, Result, limits};

/// Some words, and what ends them: `;`, `{` or `}`.
pub(super) struct Directive {
    pub line: usize,
    pub words: Vec<String>,
    pub end: char,
}

pub(super) struct Directives<'a> {
    chars: Peekable<Chars<'a>>,
    line: usize,
}

impl<'a> Directives<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { chars: text.chars().peekable(), line: 1 }
    }

    /// The next directive, or `None` at the end of the text.
    pub fn next(&mut self) -> Result<Option<Directive>> {
        let mut words = Vec::<String>::new();
        let mut line = self.line;
        while let Some(first) = self.take_if(|_| true) {
            if words.is_empty() {
                line = self.line;
            }
            match first {
                '#' => while self.take_if(|c| c != '\n').is_some() {},
                // OpenResty's blocks hold Lua, whose quotes and comments are not nginx's.
                '{' if words.first().is_some_and(|name| name.ends_with("_by_lua_block")) => {
                    self.skip_block();
                    return Ok(Some(Directive { line, words, end: ';' }));
                }
                ';' | '{' | '}' => return Ok(Some(Directive { line, words, end: first })),
                _ if first.is_ascii_whitespace() => {}
                _ => words.push(self.word(first)),
            }
            limits::VALUES.check(words.len()).map_err(|error| error.at_line(line))?;
        }
        if words.is_empty() {
            return Ok(None);
        }
        Err(ErrorKind::Syntax
            .error("the file ends inside this directive; expected `;` or a closing quote")
            .at_line(line))
    }

    fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        self.chars.next_if(|&c| wanted(c)).inspect(|&c| self.line += usize::from(c == '\n'))
    }

    fn word(&mut self, first: char) -> String {
        let quote = ['"', '\''].contains(&first).then_some(first);
        let mut word = String::from_iter(quote.is_none().then_some(first));
        loop {
            let escaped = word.ends_with('\\');
            let variable = word.ends_with('$');
            let inside = |c: char| match quote {
                Some(quote) => c != quote,
                None => !(c.is_ascii_whitespace() || c == ';' || (c == '{' && !variable)),
            };
            match self.take_if(|c| escaped || inside(c)) {
                // Kept out of the word, so that it does not seem to escape the next character.
                Some('\\') if escaped => _ = word.pop(),
                Some(c) => word.push(c),
                None => break,
            }
        }
        // nginx refuses text straight after a closing quote. With the quote kept, no reader of the word takes it.
        if let Some(quote) = self.take_if(|c| Some(c) == quote)
            && self.chars.peek().is_some_and(|&c| !c.is_ascii_whitespace() && !";{)".contains(c))
        {
            word.push(quote);
        }
        word
    }

    fn skip_block(&mut self) {
        let mut depth = 1;
        while depth > 0
            && let Some(c) = self.take_if(|_| true)
        {
            depth += i32::from(c == '{') - i32::from(c == '}');
        }
    }
}
