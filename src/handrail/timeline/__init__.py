"""What was stopped, asked and allowed in each conversation, shown in the sidebar."""
