# The published scores still hold, to within about a point.
shared=$root/../shared
if [ ! -d "$shared/data/dev" ]; then
  echo "skipped: $shared/data/dev is absent"
  exit
fi
cli=$build/bin/ocrmem
export OCRMEM_TOKEN=a-token-for-the-scores # Or the gateway would keep one in the home folder.
runs=$shared/data/runs/dev
questions=$shared/data/questions/dev.jsonl

python3 "$shared/tools/ask" "$runs/claude-code.jsonl" "$questions" --cli "$cli" \
  --need answered=85 --need sure=85 --need silent=91
python3 "$shared/tools/ask" "$runs/claude-code.jsonl" "$shared/data/questions/reversed-dev.jsonl" \
  --cli "$cli" --need answered=80 --need misled=8
python3 "$root/tests/slow/long_prompts.py" "$runs/swe.jsonl" "$cli"
python3 "$shared/tools/gateway" "$runs/claude-code.jsonl" --cli "$cli" \
  --need cost=0.61 --need kept=97 --need quoted=89.5
python3 "$shared/tools/gateway" "$runs/swe.jsonl" --cli "$cli" --need cost=1.01 --need kept=99
python3 "$shared/tools/prompts" "$runs/claude-code.jsonl" "$shared/data/prompts/dev.jsonl" --cli "$cli" \
  --earlier "$shared/data/runs/train/claude-code.jsonl" --rules "$shared/data/prompts/rules-train.jsonl" \
  --need helped=56 --need timely=30 --need quiet=90 --need calm=65 --need worth=33 --need tokens=120 \
  --need rules=60 --need brief=700
replay() {
  python3 "$shared/tools/replay" "$runs/$1.jsonl" --cli "$cli" --budget "$2" --need "served=$3"
}
replay retail 512 94
replay airline 512 88
replay swe 1024 90.5
replay claude-code 1024 65
"$(reference_python)" "$root/tests/slow/real_blocks.py" --cli "$cli" --questions "$questions" \
  --tokenizer "$shared/reference/deepseek-ocr/tokenizer.json" \
  "$runs/claude-code.jsonl" "$runs/swe.jsonl" "$runs/retail.jsonl" "$runs/airline.jsonl"

score() {
  set=$1
  shift
  python3 "$shared/tools/score" "$shared/data/dev/$set.jsonl" --cli "$cli" "$@"
}
score hotpotqa --need f1=80.3
score hotpotqa --need f1=80 -- --shortlist none
score locomo --need recall@10=80.2
score longmemeval --need recall@10=93
score agent --need answer@1024=98
score web-elements --need recall@10=56
score web-history --need answer@1024=94

selection() {
  python3 "$root/tests/slow/default_selection.py" "$shared/data/dev/$1.jsonl" "$2" \
    --scorer "$shared/tools/score" --cli "$cli"
}
selection locomo evidence
selection agent answer

python3 "$shared/tools/screens" "$shared/data/screens" --cli "$cli" --need answered=75 --need image=85
python3 "$root/tests/slow/across_languages.py" "$cli" "$shared/data/dev/hotpotqa.jsonl"
