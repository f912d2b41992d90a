use std::fs;

use super::*;
use crate::ErrorKind;
use crate::notes::{Catalog, Pointer};

struct Folder {
    _home: tempfile::TempDir,
    memory_dir: MemoryDir,
    history: History,
}

fn folder() -> Folder {
    let home = tempfile::tempdir().unwrap();
    let places = Places::under(home.path());
    let memory_dir = MemoryDir::new(&places, &home.path().join("memory"), "");
    fs::create_dir_all(&memory_dir.dir).unwrap();
    Folder { history: History::open(&places, Clock::default(), "p").unwrap(), memory_dir, _home: home }
}

fn add_note(changes: &mut Changeset, name: &str) -> Result<()> {
    changes.write(name, "text")?;
    let mut catalog = Catalog::load(changes)?;
    catalog.set(name, &Pointer::line(name, name, ""));
    catalog.meet_caps(changes);
    catalog.save(changes)
}

impl Folder {
    fn add(&self, name: &str) -> String {
        self.history
            .transact(&self.memory_dir, &Intent::new(OperationKind::Write), |changes| add_note(changes, name))
            .unwrap()
            .1
            .unwrap()
            .id
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.memory_dir.dir.join(name)).ok()
    }

    fn save(&self, name: &str, text: &str) {
        fs::write(self.memory_dir.dir.join(name), text).unwrap();
    }

    /// Journals the adding of `a.md` and applies its first `steps` files, as a killed process would have.
    fn interrupt(&self, steps: usize) -> String {
        let mut changeset = Changeset::new(&self.memory_dir);
        add_note(&mut changeset, "a.md").unwrap();
        let changes = changeset.into_changes();
        let intent = Intent::new(OperationKind::Write);
        self.history.begin(&self.memory_dir, &intent, &changes).unwrap();
        for change in &changes[..steps] {
            assert!(self.history.swap(&self.memory_dir, &intent.id, change).forward().unwrap());
        }
        intent.id
    }
}

#[test]
fn an_interrupted_operation_is_finished_and_can_be_undone() {
    for steps in 0..=2 {
        let folder = folder();
        let id = folder.interrupt(steps);
        folder.history.recover(&folder.memory_dir, Duration::ZERO).unwrap();
        assert_eq!(folder.read("MEMORY.md").unwrap(), "- [a.md](a.md)\n");
        assert_eq!(folder.read("a.md").unwrap(), "text");
        folder.history.undo(&folder.memory_dir, &id, None).unwrap();
        assert_eq!(fs::read_dir(&folder.memory_dir.dir).unwrap().count(), 0);
    }
}

#[test]
fn recovery_leaves_and_reports_a_file_that_matches_neither_image() {
    let folder = folder();
    folder.interrupt(1);
    folder.save("MEMORY.md", "mine\n");
    folder.history.recover(&folder.memory_dir, Duration::ZERO).unwrap();
    assert_eq!((folder.read("MEMORY.md").unwrap(), folder.read("a.md")), ("mine\n".into(), None));
    assert!(folder.history.log(&[&folder.memory_dir], 9).unwrap().is_empty());
    assert!(
        folder.history.notices(&folder.memory_dir, true).unwrap()[0]
            .contains("`MEMORY.md` was changed by someone else")
    );
    assert!(folder.history.notices(&folder.memory_dir, true).unwrap().is_empty());
}

#[test]
fn recovery_finishes_an_operation_whose_index_was_edited_after_it() {
    let folder = folder();
    let id = folder.interrupt(2);
    folder.save("MEMORY.md", "- [a.md](a.md)\nmine\n");
    folder.history.recover(&folder.memory_dir, Duration::ZERO).unwrap();
    assert_eq!(folder.read("a.md").unwrap(), "text");
    folder.history.undo(&folder.memory_dir, &id, None).unwrap();
    assert_eq!((folder.read("MEMORY.md").unwrap(), folder.read("a.md")), ("mine\n".into(), None));
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
#[test]
fn a_save_that_was_swapped_out_at_the_moment_of_a_kill_is_put_back() {
    let folder = folder();
    let id = folder.interrupt(2);
    folder.save(&format!(".dreamkeep-{id}-{}.tmp", digest::revision(b"MEMORY.md")), "mine\n");
    folder.history.recover(&folder.memory_dir, Duration::ZERO).unwrap();
    assert_eq!(folder.read("MEMORY.md").unwrap(), "mine\n");
    assert_eq!(fs::read_dir(&folder.memory_dir.dir).unwrap().count(), 1);
}

#[test]
fn an_edit_between_planning_and_applying_survives() {
    let folder = folder();
    let mut plans = 0;
    let plan = |changes: &mut Changeset| {
        add_note(changes, "a.md")?;
        plans += 1;
        if plans == 1 {
            folder.save("MEMORY.md", "- [Mine](mine.md)\n");
        }
        Ok(())
    };
    folder.history.transact(&folder.memory_dir, &Intent::new(OperationKind::Write), plan).unwrap();
    assert_eq!(folder.read("MEMORY.md").unwrap(), "- [Mine](mine.md)\n- [a.md](a.md)\n");
    assert_eq!(folder.history.log(&[&folder.memory_dir], 9).unwrap().len(), 1);
}

#[test]
fn undo_keeps_later_lines_of_the_index_and_refuses_over_a_later_edit() {
    let folder = folder();
    let first = folder.add("a.md");
    let second = folder.add("b.md");
    folder.save("MEMORY.md", &format!("# Mine\n{}tail", folder.read("MEMORY.md").unwrap()));
    folder.history.undo(&folder.memory_dir, &first, None).unwrap();
    assert_eq!(folder.read("MEMORY.md").unwrap(), "# Mine\n- [b.md](b.md)\ntail");

    folder.save("b.md", "edited");
    assert_eq!(folder.history.undo(&folder.memory_dir, &second, None).unwrap_err().kind, ErrorKind::Conflict);
    assert_eq!(folder.read("b.md").unwrap(), "edited");
    assert!(folder.history.undo(&folder.memory_dir, &first, None).unwrap_err().message.contains("already undone"));
}

#[test]
fn undoing_an_undo_makes_the_operation_live_again() {
    let folder = folder();
    let id = folder.add("a.md");
    let undo = folder.history.undo(&folder.memory_dir, &id, None).unwrap();
    assert!(folder.history.operation(&folder.memory_dir, &id).unwrap().unwrap().undone);
    folder.history.undo(&folder.memory_dir, &undo.id, None).unwrap();
    assert!(!folder.history.operation(&folder.memory_dir, &id).unwrap().unwrap().undone);
    assert_eq!(folder.read("a.md").unwrap(), "text");
}

#[test]
fn undo_finds_a_pointer_that_has_moved_to_a_sub_index() {
    let folder = folder();
    let id = folder.add("a.md");
    let filler = (0..200).map(|n| format!("- [n](n{n}.md)\n")).collect::<String>();
    (0..200).for_each(|n| folder.save(&format!("n{n}.md"), "---\ntype: feedback\n---\n"));
    folder.save("MEMORY.md", &(folder.read("MEMORY.md").unwrap() + &filler));
    folder.add("b.md");
    assert!(folder.read("MEMORY-2.md").unwrap().contains("(a.md)"));
    folder.history.undo(&folder.memory_dir, &id, None).unwrap();
    assert!(!folder.read("MEMORY-2.md").unwrap().contains("(a.md)"));
}
