//! The Rust API of what a table's owner does.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use lithify::*;

fn printed(table: &Table, query: impl Into<Query>) -> Vec<String> {
    let bytes: Vec<u8> = table.export(Encoding::Json, query).unwrap().flat_map(Result::unwrap).collect();
    let mut lines: Vec<String> = String::from_utf8(bytes).unwrap().lines().map(|line| line.replace('"', "")).collect();
    lines.sort();
    lines
}

#[test]
fn each_change_is_one_call() -> Result<()> {
    let definition = TableDefinition::new("p INT, id INT, name STRING").primary_keys(["p", "id"]).partition_keys(["p"]);
    let table = Table::create(MemoryStore::new(), definition)?;
    let file = |text: &'static str| [InputFile::bytes("rows.csv", text)];
    let all = || printed(&table, ReadOptions::default());

    table.overwrite_files(file("p,id,name\n1,1,Ann\n2,2,Bo\n2,3,Cy\n"), OverwriteOptions::default())?;
    table.overwrite_files(file("p,id,name\n1,1,Di\n"), OverwriteOptions::default().partition([("p", Some("1"))]))?;
    let [first, second] = [1, 2].map(|id| InfoOptions::default().snapshot(id));
    assert_eq!(
        printed(&table, DiffOptions::between(first, second)),
        ["{_kind:+U,p:1,id:1,name:Di}", "{_kind:-U,p:1,id:1,name:Ann}"]
    );

    assert_eq!(table.erase(Filter::new("name = ?").param("Bo"), EraseOptions::default())?.rows, 1);
    assert_eq!(table.rollback(RollbackOptions::default().snapshot(1)).unwrap_err().kind(), ErrorKind::InvalidInput);
    table.alter(AlterOptions::default().rename_column("name", "who").add_column("n INT"))?;
    for task in table.rescale(RescaleOptions::to(2).dry_run(true))?.tasks {
        assert!(table.rescale(task)?.edited.committed);
    }
    assert_eq!(all(), ["{p:1,id:1,who:Di,n:null}", "{p:2,id:3,who:Cy,n:null}"]);
    assert_eq!(printed(&table, ReadOptions::default().columns(["who"]).filter("id > 1")), ["{who:Cy}"]);

    let repaired = table.repair(RepairOptions::default().deep(true))?;
    assert!(repaired.ok && repaired.done.is_empty());
    Ok(())
}
