use std::io::{stdin, Read};

fn main() {
    let mut text = String::new();
    stdin().read_to_string(&mut text).unwrap();
    for (i, word) in text.split_whitespace().skip(1).enumerate() {
        if i % 2 == 0 {
            println!("{word}");
        }
    }
}
