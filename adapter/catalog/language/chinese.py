"""Chinese words of business APIs, as the English words that the naming and risk rules know. Data only."""


def _glossary(text: str) -> dict[str, str]:
    entries = (entry.split(":") for entry in text.split())
    return {term: english for english, terms in entries for term in terms.split(",")}


VERBS = _glossary("""
    get:获取,获得,取得,读取,查看,拉取,返回,显示,展示 query:查询,查找,搜索,检索,筛选 list:列出 count:统计
    preview:预览 calculate:计算,试算,估算,测算 check:检查,校验,检测,判断 download:下载 export:导出 verify:验证
    generate:生成 create:创建,新建,新增,建立,录入,登记 add:添加,增加,加入,追加
    update:更新,修改,编辑,变更,更改,调整,切换,更换,改变 set:设置,设定,设为,置为 save:保存,暂存
    submit:提交,申请,发起,上报 upload:上传 import:导入 copy:复制,拷贝 move:移动 sync:同步 mark:标记,标为 confirm:确认
    publish:发布,发表 attach:绑定,关联 detach:解绑,解除 assign:分配,指派,转交,转办 refresh:刷新 execute:执行,运行
    start:启动,开始 stop:停止 restore:恢复,还原 recalculate:重新计算,重算 delete:删除,删掉 remove:移除,剔除,移出
    clear:清空,清除,清理,清零 destroy:销毁,注销,解散 void:作废,红冲,冲红 reset:重置,初始化 rollback:回滚 uninstall:卸载
    install:安装 upgrade:升级 cancel:取消,撤回,撤销 close:关闭 revoke:吊销,收回 kick:踢出,踢人,强退,踢下线,强制下线
    ban:封禁,拉黑,封号,禁言 unban:解封,解禁 grant:授予,赋予,赋权 restart:重启 shutdown:关机 transfer:移交,过户
    enable:启用,开启,开通 disable:禁用,停用 freeze:冻结 unlock:解锁,解冻 lock:锁定 merge:合并
    send:发送,群发,下发,推送,发短信,发邮件,发消息 resend:重发 remind:催办,催付,催缴 deduct:扣除,扣减 reverse:冲正
    analyze:分析 approve:同意,批准 reject:驳回,拒绝,退回 unpublish:下架 issue:发放,赠送,派发,颁发 claim:领取,认领
    clone:克隆 archive:归档 pause:暂停 activate:激活 retry:重试 terminate:终止 rename:重命名 fill:填写,完善
    wipe:格式化 change:盘点,签收,接单,撤单,改价,找回,触发
""")
"""Verbs wherever they stand."""

VERBS_OR_NOUNS = _glossary("""
    refund:退款,退费,退押金 pay:支付,付款,打款,缴费,代付,放款,还款,打赏,补缴 charge:扣款,扣费,代扣,收款
    transfer:转账,划转,转让,分账 withdraw:提现 recharge:充值 settle:结算 purchase:购买 approve:审核,审批 ship:发货
    place:下单 login:登录,登陆 logout:退出,登出 register:注册 authorize:授权 invite:邀请 share:分享,共享 book:预订,预约
    like:点赞 favorite:收藏 follow:关注 reply:回复 check_in:签到,打卡 redeem:兑换,核销 pin:置顶 publish:上架 enroll:报名
    renew:续费,续期 complete:完成 process:处理 deploy:部署 offboard:离职 notify:警告 sign:签署,签约
    submit:举报,投诉,投票,抽奖 move:入库,出库,调拨 switch:上线,下线
""")
"""Verbs only when the text has no other."""

ACTIONS = VERBS_OR_NOUNS | VERBS

SETTINGS = "设置"
"""The one verb that, beside another, is the object: 修改提现设置."""

EDITS = ("修改", "更新", "编辑", "保存", "添加", "新增", "加入", "删除", "移除", "提交")

AS_NOUNS = {
    "set": "setting",
    "pay": "payment",
    "withdraw": "withdrawal",
    "settle": "settlement",
    "authorize": "authorization",
}

SIGNS_OF_A_LIST = ("列表", "分页", "所有", "全部")

READING_ENDINGS = _glossary("""
    list:列表,分页,下拉框,下拉,下拉选项,清单,一览,流水,队列 query:查询 search:搜索 download:下载 preview:预览
    get:详情,详细,详细信息,明细,统计,统计数据,汇总,报表,趋势,排行,排行榜,排名,概览,概况,总览,看板,树,树结构,总数,占比,分布
    check:是否存在,是否可用,是否重复
""")
"""A text that ends so reads, unless it starts with a verb that changes something."""

FIGURES = ("统计", "趋势", "数", "数量", "列表", "记录", "日志", "下载")
COUNTED = ("新增", "导入", "申请", "发送", "发放", "领取", "同步", "执行", "运行")
"""Under GET, a text that starts with one of these and ends in a figure names a report: 新增用户统计."""

SUBJECTS = ("setting", "template", "type")
"""Before one of these, a word that may be a verb is not: 分账规则."""

READING_STARTS = ("我的", "是否", "待")
"""My, whether, awaiting: what follows is a thing or a state, as in 我的收藏 and 待审核订单."""

NOUNS = _glossary("""
    password:密码,口令,支付密码,登录密码 secret:密钥,秘钥,私钥,卡密,助记词 token:令牌
    credential:凭据,临时凭证,上传凭证,上传签名 otp:验证码,授权码 captcha:图形验证码,图片验证码,验证码图片
    certificate:证书 public_key:公钥 permission:权限 role:角色 blacklist:黑名单 whitelist:白名单 admin:管理员
    member:成员 session:会话 user:用户 account:账号,帐号,账户,帐户 employee:员工 customer:客户,会员
    balance:余额,积分,金币,额度 fund:资金 wallet:钱包 money:红包,佣金,奖金,保证金,押金 amount:金额 payroll:工资,薪资
    card:银行卡 order:订单 contract:合同 invoice:发票 subscription:订阅 sms:短信 email:邮件 message:消息,站内信,私信
    notification:通知 bulk:批量 all:全部,所有,全量 template:模板,模版 draft:草稿 log:日志
    setting:配置,规则,策略,比例,费率 status:状态 method:方式,渠道,通道 reason:原因,理由 type:类型,分类,类别 record:记录
    info:信息,资料 list:列表 detail:详情 result:结果 server:服务器 service:服务 device:设备 instance:实例 container:容器
    cluster:集群 database:数据库 backup:备份 script:脚本 command:命令 menu:菜单 department:部门 file:文件,附件
    address:地址 remark:备注 avatar:头像 image:图片 product:商品,产品 stock:库存 coupon:优惠券 ticket:工单 task:任务
    project:项目 report:报告 comment:评论 tag:标签 level:等级 cart:购物车 package:套餐 history:历史 progress:进度
""")

GLOSSARY = NOUNS | ACTIONS
TERMS = "|".join(sorted(GLOSSARY, key=len, reverse=True))
"""A pattern of them all, the longest first."""
